from .source import load_dataset as load_dataset
from .source import read_table as read_table
