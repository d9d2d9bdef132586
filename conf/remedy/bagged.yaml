name: bagged
