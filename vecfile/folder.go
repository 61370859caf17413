package vecfile

func openFolder(string, Options) (decoder, error) { return nil, errUnknownFormat }
