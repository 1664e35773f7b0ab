"""Studies of a folder of Parquet files, on a Dask cluster."""

# First, so that a missing extra gives its install hint.
import fairrr_plugins.dask  # noqa: F401
