web: HOST=0.0.0.0 mycelium serve
