name: selective
