name: smoothing
