image: example.com/agent:1.8.0
