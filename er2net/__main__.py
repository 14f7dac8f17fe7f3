import sys

from er2net.cli import main

sys.exit(main())
