include ../../support/suite.mk

build:

test:
	CC="$(CC)" CXX="$(CXX)" python3 check.py
