"""Makes torch's "cuda" device mean the executor, and look like a HIP card. Importing this imports torch."""

from .lenience import check_launch, warning_of_lenience
from .redirection import redirected

__all__ = ["check_launch", "redirected", "warning_of_lenience"]
