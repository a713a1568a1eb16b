#include <defs.h>

__host int number;

int main(void) {
    number *= number;
    return 0;
}
