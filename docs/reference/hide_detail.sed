# Takes the names of pgas::detail out of the public signatures, before Doxygen reads them.
s/ : public detail::Array<.*> {$/ {/
s/const detail::Element<T> operator/proxy operator/
s/-> future<typename detail::RpcResult<.*>::type>/-> future<Result>/
