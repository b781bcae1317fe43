"""What every package runs on: arrays, kernels, threads, the Dask cluster and progress."""
