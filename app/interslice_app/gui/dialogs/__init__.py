"""Dialogs. None blocks, so results keep arriving behind them."""
