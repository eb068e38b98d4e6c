from liftgate.cli import main

main()
