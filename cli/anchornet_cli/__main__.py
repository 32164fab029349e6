from anchornet_cli import run

run()
