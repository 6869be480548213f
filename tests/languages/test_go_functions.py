from carrycheck.languages.go import functions

SOURCE = """package a

// It returns a func
func Plain() func(int) { return func(n int) {} }
func (r *Box[T]) Método() {}
func (Box) Bare[T any]() {}
  func ( r * Box )
  loose () {}
func TestMain(m *testing.M) {}
func TestOne(t *testing.T) {}
func Testify() {}
""".encode()


def test_functions_by_their_text():
    assert functions.declared(SOURCE)[:3] == [("", "Plain"), ("Box", "Método"), ("Box", "Bare")]
    assert functions.possible_names(SOURCE) == {"Plain", "Método", "Bare", "loose", "TestMain", "TestOne", "Testify"}
    assert functions.tests(SOURCE) == ["TestOne"]
    assert functions.declared_first("func (r Box) Get() {}") == ("Box", "Get")
