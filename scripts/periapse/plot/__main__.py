import sys

from periapse.plot.cli import main

sys.exit(main())
