import sys

from wrench_tools.cli.main import main

sys.exit(main())
