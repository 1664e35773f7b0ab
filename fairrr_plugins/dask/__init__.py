"""FairRR on a Dask DataFrame, for tables larger than memory."""

try:
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError(
        'Dask DataFrames and folders of Parquet files need Dask: run pip install ".[dask]" in a '
        "clone of fairrr-plugins."
    ) from error

from fairrr_plugins.dask.applying import apply_design
from fairrr_plugins.dask.fitting import fit_design

__all__ = ["apply_design", "fit_design"]
