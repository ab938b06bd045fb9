from recallery.cli import main

main()
