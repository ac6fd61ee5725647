/* A library that reads the message of a failed int(), as a CPython extension may. The builds come
 * without headers, so it declares what it calls. */

typedef struct Object Object;

Object *PyLong_FromUnicodeObject(Object *text, int base);
void PyErr_Fetch(Object **type, Object **value, Object **traceback);
void Py_DecRef(Object *object);

/* The number, or else the error's value. */
Object *parse(Object *text) {
    Object *type, *traceback, *result = PyLong_FromUnicodeObject(text, 10);
    if (!result) {
        PyErr_Fetch(&type, &result, &traceback);
        Py_DecRef(type);
        Py_DecRef(traceback);
    }
    return result;
}
