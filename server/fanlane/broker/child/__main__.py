import gc

from fanlane import loading

if __name__ == "__main__":
    usual = gc.get_threshold()[0]
    loading.begin()

    from fanlane.broker.child.serve import main

    loading.end(usual)
    main()
