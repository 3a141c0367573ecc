# Takes the names of pgas::detail out of the public signatures, before Doxygen reads them.
s/ : public detail::\(Array\|Container\)<.*> {$/ {/
s/const detail::Element<.*> operator/proxy operator/
s/detail::LocalEntries<.*> local()/range local()/
s/detail::Sent<T>/T/g
s/detail::Continuation<T, Function>/future<Result>/
s/detail::IndexRange/std::ranges::forward_range/
s/detail::KeyRange<K>/std::ranges::input_range/
s/ = detail::KeyParameter<K>;/ = see_below;/
s/ = detail::Assign>/ = assignment>/
s/-> future<typename detail::RpcResult<.*>::type>/-> future<Result>/
s/detail::PathList/std::ranges::range/
s/^requires(detail::kIsA<.*) auto when_all(/auto when_all(/
/^  friend .*detail::.*;$/d
