module github.com/ferrule/ferrule

go 1.26.0
