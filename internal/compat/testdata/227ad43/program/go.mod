module example.com/program

go 1.26.0

require wavegate v0.0.0

replace wavegate => ../../../../..
