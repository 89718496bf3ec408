// Boost.Compute's own users of `program`.
#include "probe.hpp"

#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reverse.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/utility/program_cache.hpp>

SCENARIO(algorithms) {
    compute::command_queue queue(context(), context().get_device());
    std::vector<int> host = {3, -1, 4, -1, 5};
    compute::vector<int> numbers(host.begin(), host.end(), queue), sums(host.size(), context());
    compute::transform(numbers.begin(), numbers.end(), numbers.begin(), compute::abs<int>(), queue);
    compute::inclusive_scan(numbers.begin(), numbers.end(), sums.begin(), queue);
    compute::reverse(sums.begin(), sums.end(), queue);
    compute::copy(sums.begin(), sums.end(), host.begin(), queue);
    show("sums", [&] { std::copy(host.begin(), host.end(), std::ostream_iterator<int>(std::cout, " ")); });

    const auto cache = compute::program_cache::get_global_cache(context());
    const compute::program program = cache->get_or_build("k", "-DV=3", K, context());
    SHOW("from the program cache", run(program));
    SHOW("found again", cache->get_or_build("k", "-DV=3", K, context()) == program);
    cache->clear();
}
