name: private
