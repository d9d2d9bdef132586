name: shallow
hidden: [100]
