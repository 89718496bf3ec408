// Squares and sorts numbers with stock Boost.Compute.
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <iostream>

namespace compute = boost::compute;

int main() {
    std::vector<int> numbers = {5, -3, 9, 1, -7};
    compute::vector<int> on_device(numbers.begin(), numbers.end());
    compute::transform(on_device.begin(), on_device.end(), on_device.begin(), on_device.begin(),
                       compute::multiplies<int>());
    compute::sort(on_device.begin(), on_device.end());
    compute::copy(on_device.begin(), on_device.end(), numbers.begin());
    std::cout << (numbers == std::vector<int>{1, 9, 25, 49, 81} ? "sorted" : "wrong") << "\n";
}
