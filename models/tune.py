D = {}
T = D.get
