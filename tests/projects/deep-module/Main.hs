import App.Core.Totals

main :: IO ()
main = print (total 400000)
