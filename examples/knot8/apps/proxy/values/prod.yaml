workers: 8
