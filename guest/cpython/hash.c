/* Vague hashes, which stand in for the hash of symbolic data inside dicts and sets.
 *
 * A vague hash is a symbolic number with no meaning, so that whatever is computed from it shows as
 * symbolic too. A table cannot place such a key by its hash. It keeps it as a stray, on the probe
 * sequence of hash zero, and finds it by equality. */

#include "module.h"

/* No number hashes this high, and the hidden byte cannot make it 0 or -1. */
#define VAGUE_BASE 0x4a5c3e7d19b28f00

struct chef_hashing chef_hashing;

Py_hash_t chef_vague_hash(void) {
    static unsigned char hidden;
    if (chef_hashing.vague_count++ == 0) {
        chef_make_symbolic(&hidden, sizeof hidden, NULL);
    }
    return VAGUE_BASE + hidden;
}

int chef_is_vague(PyObject *key, Py_hash_t hash) {
    return !chef_is_concrete((uint64_t)hash) && !PyLong_CheckExact(key) &&
           !PyFloat_CheckExact(key) && !PyBool_Check(key);
}

size_t chef_place(Py_hash_t hash, int is_stray) {
    chef_hashing.has_strays |= is_stray;
    return is_stray ? 0 : (size_t)hash;
}

int chef_keys_match(PyObject *stored, Py_hash_t stored_hash, PyObject *key, Py_hash_t hash) {
    const int is_guess = chef_is_vague(stored, stored_hash) || chef_is_vague(key, hash);
    if (stored == key || (!is_guess && stored_hash != hash)) {
        return stored == key;
    }
    const int is_mixed = Py_TYPE(stored) != Py_TYPE(key);
    Py_INCREF(stored);
    int is_equal = PyObject_RichCompareBool(stored, key, Py_EQ);
    Py_DECREF(stored);
    /* With real hashes, the two would not have met. */
    if (is_equal < 0 && is_guess && is_mixed) {
        PyErr_Clear();
        return 0;
    }
    return is_equal;
}

Py_hash_t chef_visible_hash(Py_hash_t (*hash)(PyObject *), PyObject *object) {
    const int is_exact = chef_hashing.open_methods == 0;
    chef_hashing.exact += is_exact;
    const Py_hash_t result = hash(object);
    chef_hashing.exact -= is_exact;
    return result;
}
