from .checking import check as check
from .comparison import compare as compare
from .curve import tradeoff_curve as tradeoff_curve
from .experiment import run as run
from .facts import describe as describe
from .models import make_learner as make_learner
from .sample import split as split
from .settings import Settings as Settings
