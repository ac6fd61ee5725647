import chef

if __name__ == "__main__":
    print(100 // (chef.symbolize(0, "n") - 7))
