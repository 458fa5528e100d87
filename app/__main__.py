from akira.cli import main

main()
