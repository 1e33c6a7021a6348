from fanlane.broker.child.serve import main

main()
