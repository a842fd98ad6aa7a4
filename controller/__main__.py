import sys

from dialin.controller.cli import main

if __name__ == "__main__":
    sys.exit(main())
