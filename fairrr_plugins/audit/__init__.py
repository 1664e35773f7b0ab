"""Can the group be predicted anyway? The balanced-error audit."""

from fairrr_plugins.audit.predictability import audit_change, audit_predictability
from fairrr_plugins.audit.results import Audit as Audit
from fairrr_plugins.audit.results import AuditChange as AuditChange
from fairrr_plugins.audit.results import Proxy as Proxy
from fairrr_plugins.audit.results import Score as Score
from fairrr_plugins.audit.results import Signal as Signal

__all__ = ["audit_change", "audit_predictability"]
