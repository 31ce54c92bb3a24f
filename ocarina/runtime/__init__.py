"""What a chord finds on its path. Standard library only, Python 3.9 and later."""

import os

FOLDER = os.path.dirname(os.path.abspath(__file__))
