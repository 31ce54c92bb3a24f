import sys

from ocarina.cli import main

sys.exit(main())
