from fanlane.cli import main

main()
