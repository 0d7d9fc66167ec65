from interslice_app.cli import main

main()
