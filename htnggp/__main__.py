from htnggp.cli.main import main

main()
