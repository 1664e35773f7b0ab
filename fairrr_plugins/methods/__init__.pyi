from .augmenter import RealRowAugmenter as RealRowAugmenter
from .fawos import FAWOS as FAWOS
from .repair import EarthMoverRepair as EarthMoverRepair
from .sampling import FairSampler as FairSampler
