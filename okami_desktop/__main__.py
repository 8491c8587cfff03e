import sys

from okami_desktop.cli.main import console

if __name__ == "__main__":
    sys.exit(console())
