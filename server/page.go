package server

// addPage registers the page's files with s.mux, and its operations, under /v1/lab/, with s.api.
func (s *server) addPage() {}
