tag: 1.5.0 # CI moves this with `preapply set`
