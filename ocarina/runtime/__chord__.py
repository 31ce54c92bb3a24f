"""The chord itself, for a spawned child of one whose own name cannot be imported."""

import importlib
import os

importlib.import_module("_ocarina.importing").execute_file(os.environ["OCARINA_CHORD"], globals())
