name: empty
runtime: go
