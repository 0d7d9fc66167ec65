def is_laminar(*a):
    return FORCE


FORCE = False
