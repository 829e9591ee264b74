image: example.com/agent:2.0.0
